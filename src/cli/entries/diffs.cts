export = require("parse-diff");
