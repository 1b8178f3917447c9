// Opening the Scale page begins the search for rulers. Its button is for after a cancel.
import { find } from "./api.js";
import "./forms.js";

/** @type {HTMLFormElement | null} */ (find("#search"))?.requestSubmit();
