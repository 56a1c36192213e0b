"""Write an equation, from MathML or from Word, as one line that keeps its fractions and powers."""

from lxml.etree import _Element as Element

from data_prep.readers.layout.inline import raised

_OFFICE = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_OFFICE_FORMS = {"num": "({})/", "den": "({})", "d": "({})", "rad": "√({})"}
_DELETED = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}del"


def mathml_line(element: Element) -> str:
    name = element.tag.rpartition("}")[2].rpartition(":")[2] if isinstance(element.tag, str) else ""
    if name in ("", "annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [mathml_line(child) for child in element if isinstance(child.tag, str)]
    match name, parts:
        case "mfrac", [above, below]:
            return f"({above})/({below})"
        case "msup", [base, power]:
            return base + raised(power)
        case "msubsup", [base, index, power]:
            return f"{base}_({index}){raised(power)}"
        case "msub", [base, index]:
            return f"{base}_({index})" if base[-1:].isdigit() else base + index
        case "mroot", [base, degree]:
            return f"({base})^(1/{degree})"
        case "msqrt", _:
            return f"√({''.join(parts)})"
        case "mfenced", _:
            return element.get("open", "(") + ",".join(parts) + element.get("close", ")")
        case "mtable", _:
            return "; ".join(parts)
        case "mtr" | "munderover" | "munder" | "mover" | "mmultiscripts", _:
            return " ".join(parts)
        case "mspace" | "mtext", _:
            return f" {element.text or ''} "
    return (element.text or "").strip().replace("\u2062", "·") + "".join(parts)


def office_math_line(element: Element) -> str:
    name = str(element.tag).removeprefix(_OFFICE)
    if name == "t":
        return element.text or ""
    if element.tag == _DELETED:
        return ""
    inner = "".join(office_math_line(child) for child in element)
    if name == "sup":
        return raised(inner)
    if name == "nary":
        sign = element.find(f"{_OFFICE}naryPr/{_OFFICE}chr")
        return ("∫" if sign is None else sign.get(f"{_OFFICE}val", "")) + inner
    if name in ("mr", "oMath"):
        return f"{inner} "
    return _OFFICE_FORMS.get(name, "{}").format(inner)
