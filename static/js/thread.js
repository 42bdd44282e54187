import "./copy.js";
import "./models.js";
import "./parts.js";
