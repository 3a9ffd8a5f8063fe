"""The output policies that ship with fidspark. `fidspark/policies` links here."""
