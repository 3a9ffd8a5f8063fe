# Bhanot et al. 2021, second case: a diagnosis's prevalence by race over five years of enrolment. Name your own tables.
real: {events: {table: real.claims}, patients: {table: real.members}, enrolment: {table: real.enrolment}}
synthetic:
  generated: {events: {table: synth.claims}, patients: {table: synth.members}, enrolment: {table: synth.enrolment}}
patient: member_id
time: {column: service_date, origin: enrolment, step: 1y, max_steps: 5}
enrolment: {start: from_date, end: to_date}
variables:
  autism: {kind: flag, codes: ["299*", "F84*"], in: ["dx*"], carry: true}
covariates: [race]
