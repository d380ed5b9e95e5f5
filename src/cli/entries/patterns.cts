export = require("re2js");
