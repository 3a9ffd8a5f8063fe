"""The papers' metrics as a competent user would write them without fidspark."""
