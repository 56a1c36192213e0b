"""FHIR and openFDA."""

import base64
import json
from collections import Counter

import pytest

from configs.schema import Columns
from data_prep.corpus.text.identifiers import mask
from data_prep.readers.formats import json_stream
from data_prep.readers.reading import Reader

DRUG = {"resourceType": "Medication", "id": "m", "code": {"text": "Veltrazine"}}


def bundle(*resources, url="urn:uuid:1"):
    """The last resource has the full URL."""
    entries = [{"resource": resource} for resource in resources]
    entries[-1]["fullUrl"] = url
    return {"resourceType": "Bundle", "entry": entries}


def order(reference="Medication/m", **elements):
    drug = {"reference": reference}
    return {"resourceType": "MedicationRequest", "medicationReference": drug} | elements


def note(**attachment):
    return {"resourceType": "DocumentReference", "content": [{"attachment": attachment}]}


def encoded(text, encoding="utf-8"):
    return base64.b64encode(text.encode(encoding)).decode()


def mg(value):
    return {"value": value, "unit": "mg"}


@pytest.fixture
def load(tmp_path):
    """The documents of these values, which are saved a line each, and the notices."""

    def documents_and_notices(*values, name="a.json", columns=None):
        (tmp_path / name).write_text("\n".join(map(json.dumps, values)))
        reader = Reader(columns)
        documents = list(reader.documents([tmp_path / name]))
        assert not reader.unreadable
        return documents, [notice.message for notice in reader.notices]

    return documents_and_notices


@pytest.mark.parametrize(
    "values",
    [
        [bundle(order("urn:uuid:1"), DRUG)],
        [bundle(order("Medication/m/_history/2"), DRUG)],
        [bundle(order("Medication/7"), DRUG, url="https://example.org/fhir/Medication/7")],
        [bundle(bundle(order(), DRUG))],
        [order("#m", contained=[DRUG])],
        [order(), DRUG],
        [[order(), DRUG]],
        [bundle(order(), DRUG), bundle(DRUG | {"code": {"text": "Orlimax"}})],
        [
            {"resourceType": "MedicationRequest", "medication": {"reference": {"reference": "#m"}}}
            | {"contained": [DRUG]}
        ],
    ],
)
def test_an_order_names_its_drug(load, values):
    documents, notices = load(*values)
    assert documents[0].title == "MedicationRequest: Veltrazine"
    assert "\nmedication: Veltrazine" in documents[0].text
    assert not notices


def test_an_exports_drugs_are_found_in_the_file_beside_its_orders(load):
    load(DRUG, name="Medication.000.ndjson")
    [document], _ = load(order(), name="MedicationRequest.000.ndjson")
    assert document.title == "MedicationRequest: Veltrazine"


@pytest.mark.parametrize("reference", ["Medication/x", "https://example.org/Medication/m"])
def test_a_drug_that_is_not_in_the_bundle_is_reported_and_not_guessed(load, reference):
    documents, [notice] = load(bundle(order(reference), DRUG))
    assert "Veltrazine" not in documents[0].text
    assert notice.startswith("1 reference(s) name a drug that is not in the file")


def test_a_long_bundle_is_streamed_and_reads_alike(load, monkeypatch):
    value = bundle(*[order("urn:uuid:1")] * 30, DRUG)
    whole = load(value)
    monkeypatch.setattr(json_stream, "BLOCK_CHARACTERS", 200)
    monkeypatch.setattr("data_prep.readers.formats.json_records.read_text", None)
    assert load(value) == whole


def test_a_dosage_is_written_out_with_every_number_and_unit(load):
    repeat = {"frequency": 1, "frequencyMax": 2, "period": 8, "periodUnit": "h", "when": ["AC"]}
    dosage = {
        "timing": {"repeat": repeat},
        "doseAndRate": [{"doseRange": {"low": mg("0.50"), "high": mg(10)}}],
        "maxDosePerPeriod": {"numerator": mg(40), "denominator": {"value": 1, "code": "d"}},
        "maxDosePerLifetime": mg(900) | {"comparator": "<"},
        "route": {"coding": [{"system": "http://snomed.info/sct", "code": "1", "display": "Oral"}]},
    }
    [document], _ = load(order("#m", contained=[DRUG], dosageInstruction=[dosage]))
    assert document.text.split("\n")[2].split("; ") == [
        "dosage instruction: timing: 1 to 2 times every 8 hours, before a meal",
        "dose: 0.50 mg to 10 mg",
        "max dose per period: 40 mg per 1 d",
        "max dose per lifetime: < 900 mg",
        "route: Oral (SNOMED CT 1)",
    ]


@pytest.mark.parametrize(
    ("elements", "warning"),
    [
        ({"status": "entered-in-error"}, "ENTERED IN ERROR"),
        ({"status": "cancelled", "doNotPerform": True}, "DO NOT PERFORM, CANCELLED"),
        ({"verificationStatus": {"coding": [{"code": "refuted"}]}}, "REFUTED"),
        ({"taken": "n"}, "NOT TAKEN"),
    ],
)
def test_what_voids_a_resource_opens_its_title_and_each_reference_to_it(load, elements, warning):
    plan = {"resourceType": "CarePlan", "basedOn": [{"reference": "MedicationRequest/r"}]}
    documents, _ = load(bundle(order(id="r", **elements), plan, DRUG))
    assert documents[0].title == f"[{warning}] MedicationRequest: Veltrazine"
    assert documents[0].text.startswith(documents[0].title)
    assert documents[1].text == f"CarePlan\nbased on: [{warning}] Veltrazine"


@pytest.mark.parametrize(
    ("resource", "text"),
    [
        (note(contentType="text/plain", data=encoded("Give 5 µg.")), "Give 5 µg."),
        (note(contentType="text/plain; charset=GBK", data=encoded("每日一片", "gbk")), "每日一片"),
        (note(contentType="text/html", data=encoded("<p>10<sup>9</sup>/L</p>")), "10⁹/L"),
        (
            {"resourceType": "Binary", "contentType": "text/plain", "data": encoded("Rest.")},
            "Rest.",
        ),
    ],
)
def test_a_text_attachment_is_decoded(load, resource, text):
    [document], notices = load(resource)
    assert document.text.endswith(f"\n{text}")
    assert not notices


@pytest.mark.parametrize(
    ("attachment", "cause"),
    [
        ({"contentType": "application/pdf", "data": "JVBERi0x"}, "(application/pdf)"),
        ({"contentType": "text/plain", "data": "JVBERi0x!"}, "(damaged base64)"),
        ({"contentType": "text/plain", "url": "Binary/7"}, "only links"),
    ],
)
def test_any_other_attachment_is_named_in_a_notice(load, attachment, cause):
    [document], [notice] = load(note(**attachment))
    assert "JVBERi0x" not in document.text
    assert cause in notice


def test_masking_sees_the_patients_details_and_the_notes(load):
    patient = {
        "resourceType": "Patient",
        "text": {"status": "generated", "div": "<div>Quenby Marsh</div>"},
        "identifier": [{"type": {"coding": [{"code": "MR"}]}, "value": "4471902"}],
        "name": [{"family": "Marsh", "given": ["Quenby"]}, {"family": "张", "given": ["小花"]}],
        "telecom": [{"system": "phone", "value": "5553017788"}],
    }
    resources = [
        order(subject={"reference": "urn:uuid:1", "display": "Quenby Marsh"}),
        order(subject={"reference": "Patient/9", "display": "Tobin Reed"}),
        note(contentType="text/plain", data=encoded("Patient name: Quenby Marsh. Rash.")),
    ]
    documents, _ = load(bundle(*resources, patient))
    whole = "\n".join(document.full_text for document in documents)
    masked = "\n".join(mask(document.full_text, Counter()) for document in documents)
    for detail in ("Quenby", "Marsh", "Tobin", "小花", "4471902", "5553017788"):
        assert detail in whole
        assert detail not in masked


def test_another_catalogues_resource_type_is_an_ordinary_field(load):
    [document], _ = load({"resourceType": "Leaflet", "text": "Rest."})
    assert document.text == "Rest.\nresourceType: Leaflet"


def label(name, **sections):
    return {"id": name, "openfda": {"generic_name": [name]}, "warnings": ["Rash."]} | sections


@pytest.mark.parametrize("count", [1, 2, 40])
def test_each_label_of_a_download_is_a_document_cited_by_section(load, monkeypatch, count):
    monkeypatch.setattr(json_stream, "BLOCK_CHARACTERS", 1000)
    labels = [label(f"D{n}", dosage_and_administration=[f"{n} mg"]) for n in range(count)]
    documents, _ = load({"meta": {"disclaimer": "Unvalidated. " * 30}, "results": labels})
    assert [document.title for document in documents] == [f"D{n}" for n in range(count)]
    source, text = list(documents[0].sections())[-1]
    assert source.endswith("a.json, record 1, id D0, § Dosage and administration")
    assert text.endswith("0 mg")


def test_a_labels_table_takes_the_place_of_its_flattened_copy(load):
    table = (
        "<table><thead><tr><th>Drug</th><th>Adult</th><th>Child</th></tr></thead><tr><td>X</td>"
        "<td/><td><paragraph>5 mg<footnote>2 hours apart</footnote></paragraph></td></tr></table>"
    )
    flat = "Shake it. Drug Adult Child X 5 mg 2 hours apart Use the cup."
    sections = {"dosage_and_administration": [flat], "dosage_and_administration_table": [table]}
    [document], _ = load(label("X", **sections))
    assert document.text.count("5 mg") == 1
    assert "Child: 5 mg" in document.text
    assert document.text.endswith("2 hours apart\nUse the cup.")


def test_a_table_is_not_cut_out_of_the_middle_of_a_number(load):
    table = "<table><tr><td>5 mg</td></tr></table>"
    [document], _ = load(label("X", overdosage=["Over 25 mg"], overdosage_table=[table]))
    assert "Over 25 mg" in document.text


def test_a_label_with_no_names_is_titled_by_its_product(load):
    [document], _ = load({"openfda": {}, "spl_product_data_elements": ["Orlimax ORLIMAX TALC"]})
    assert document.title.startswith("Orlimax")


def test_named_columns_still_choose_among_a_labels_sections(load):
    [document], _ = load({"results": [label("X")]}, columns=Columns(text=("warnings",)))
    assert document.text == "Rash."


def test_other_endpoints_give_a_document_a_result_on_every_page(load):
    page = {"meta": {}, "results": [{"recall": "D-1", "openfda": {}}, {"recall": "D-2"}]}
    documents, _ = load(page, page)
    assert [document.text for document in documents] == ["recall: D-1", "recall: D-2"] * 2
