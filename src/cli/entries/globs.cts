export = require("picomatch");
