// A reference's details and its credit, to read and to change.

import { choiceField, field, h, longField } from "../core/dom.js";
import { save } from "../core/files.js";
import { day } from "../core/format.js";
import { action, ask, changesTo, MAX_TEXT } from "../core/forms.js";

const UNKNOWN = ["", "Unknown"];

/** `onchanges` gets the fields that were changed. */
export function askDetails(reference, name, onchanges) {
  const own = (key, more = { maxlength: MAX_TEXT }) => ({
    name: key,
    value: reference[key],
    autocomplete: "off",
    ...more,
  });
  const degrees = (key, most) => own(key, { type: "number", step: "any", min: -most, max: most });
  const { id, filename, width, height, created_at: added } = reference;
  ask({
    title: `Details of picture ${id}`,
    action: "Save",
    content: [
      h(
        "p.soft.small",
        {},
        [filename, `${width} × ${height} px`, `added ${day(added)}`].filter(Boolean).join(" · "),
      ),
      h("div.columns", {}, field("Credit", own("author")), field("Licence", own("licence"))),
      h("p.soft.small", {}, "Visitors see the credit and the licence. Only curators see the rest."),
      field("Accession number", own("specimen_id")),
      h(
        "div.columns",
        {},
        choiceField("Side", own("side", {}), [UNKNOWN, ["upper", "Upper"], ["lower", "Lower"]]),
        choiceField("Kind", own("capture", {}), [UNKNOWN, ["photo", "Photo"], ["scan", "Scan"]]),
        field("Latitude", degrees("latitude", 90)),
        field("Longitude", degrees("longitude", 180)),
      ),
      longField("Note", own("note")),
      action(".quiet.fitted", null, "Download the original", () =>
        save(`admin/references/${id}/original`, name),
      ),
    ],
    submit: (values) => onchanges(changesTo(reference, values)),
  });
}
