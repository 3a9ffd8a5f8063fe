# Medicare-style claims, sample 1 against sample 2 (CMS 2008-2010 DE-SynPUF), straight from the published files.
# There is no enrolment table: a member is enrolled in each year whose summary file shows Part A cover.
real:
  events: ${FIDSPARK_PUBLIC_DATA}/desynpuf/*_Inpatient_Claims_Sample_1.csv.gz
  patients: ${FIDSPARK_PUBLIC_DATA}/desynpuf/*_Beneficiary_Summary_File_Sample_1.csv.gz
  enrolment:
    - &2008
      path: ${FIDSPARK_PUBLIC_DATA}/desynpuf/DE1_0_2008_Beneficiary_Summary_File_Sample_1.csv.gz
      where: BENE_HI_CVRAGE_TOT_MONS > 0
      constants: {from: 2008-01-01, to: 2008-12-31}
    - &2009
      path: ${FIDSPARK_PUBLIC_DATA}/desynpuf/DE1_0_2009_Beneficiary_Summary_File_Sample_1.csv.gz
      where: BENE_HI_CVRAGE_TOT_MONS > 0
      constants: {from: 2009-01-01, to: 2009-12-31}
    - &2010
      path: ${FIDSPARK_PUBLIC_DATA}/desynpuf/DE1_0_2010_Beneficiary_Summary_File_Sample_1.csv.gz
      where: BENE_HI_CVRAGE_TOT_MONS > 0
      constants: {from: 2010-01-01, to: 2010-12-31}
synthetic:
  sample-2:
    events: ${FIDSPARK_PUBLIC_DATA}/desynpuf/*_Inpatient_Claims_Sample_2.csv.gz
    patients: ${FIDSPARK_PUBLIC_DATA}/desynpuf/*_Beneficiary_Summary_File_Sample_2.csv.gz
    enrolment:
      - <<: *2008
        path: ${FIDSPARK_PUBLIC_DATA}/desynpuf/DE1_0_2008_Beneficiary_Summary_File_Sample_2.csv.gz
      - <<: *2009
        path: ${FIDSPARK_PUBLIC_DATA}/desynpuf/DE1_0_2009_Beneficiary_Summary_File_Sample_2.csv.gz
      - <<: *2010
        path: ${FIDSPARK_PUBLIC_DATA}/desynpuf/DE1_0_2010_Beneficiary_Summary_File_Sample_2.csv.gz
patient: DESYNPUF_ID
time: {column: CLM_ADMSN_DT, origin: calendar, step: 1mo}
enrolment: {start: from, end: to}
death: BENE_DEATH_DT
variables:
  diabetes: {kind: flag, codes: ["250*"], in: ["ICD9_DGNS_CD_*"], carry: true}
  admissions: {kind: count}
  paid: {kind: amount, column: CLM_PMT_AMT, unit: USD}
covariates:
  race: {column: BENE_RACE_CD}
  sex: {column: BENE_SEX_IDENT_CD}
