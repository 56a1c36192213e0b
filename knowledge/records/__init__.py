"""Similar patients from MIMIC-III, MIMIC-IV and eICU."""
