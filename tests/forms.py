from bs4 import BeautifulSoup


def form_of(response, selector="#start"):
    """What a browser would send of a page's form."""
    fields = {}
    for each in BeautifulSoup(response.text, "lxml").select(f"{selector} :is(input, select, textarea)[name]"):
        is_a_box = each.get("type") in ("radio", "checkbox")
        if (
            each.has_attr("disabled")
            or each.get("type") in ("submit", "file")
            or (is_a_box and not each.has_attr("checked"))
        ):
            continue
        if each.name == "select":
            option = each.select_one("[selected]") or each.option
            value = option.get("value", option.text.strip())
        else:
            value = each.text.strip() if each.name == "textarea" else each.get("value", "on" * is_a_box)
        fields.setdefault(each["name"], []).append(value)
    return fields
