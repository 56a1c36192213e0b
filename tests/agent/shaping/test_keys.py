import pytest

from agent.shaping.keys import measure_of


@pytest.mark.parametrize(
    ("key", "label", "unit"),
    [
        ("maxDoseMgPerKgPerDay", "maximum dose", "mg/kg/day"),
        ("rate_mcg_kg_min", "rate", "mcg/kg/min"),
        ("eGFR_mL_min", "eGFR", "mL/min"),
        ("dose_mg_min", "dose minimum", "mg"),
        ("min_dose_mg", "minimum dose", "mg"),
        ("systolicMmHg", "systolic", "mmhg"),
        ("potassium_mEq_per_L", "potassium", "meq/L"),
        ("DOSE_MG_PER_KG", "dose", "mg/kg"),
        ("dose_min", "dose minimum", ""),
        ("infusion_time_min", "infusion time", "min"),
        ("second_dose_mg", "second dose", "mg"),
        ("first_24_hours_ml", "first 24 hours", "ml"),
        ("weight_in_kg", "weight", "kg"),
        ("vitamin_d", "vitamin d", ""),
        ("vitamin_d_iu", "vitamin d", "iu"),
        ("insulin_units", "insulin", "units"),
        ("glucose (mmol/L)", "glucose", "mmol/L"),
        ("doses_per_day", "", "doses per day"),
        ("剂量毫克每公斤", "剂量", "毫克/公斤"),
        ("克拉霉素剂量mg", "克拉霉素剂量", "mg"),
    ],
)
def test_a_key_is_a_label_and_a_unit(key, label, unit):
    assert measure_of(key) == (label, unit)
