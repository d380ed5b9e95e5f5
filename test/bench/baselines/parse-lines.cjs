const { createReadStream } = require("node:fs");
const { createInterface } = require("node:readline");

createInterface({ input: createReadStream(process.argv[2]) }).on("line", (line) => {
  if (line.startsWith("{")) JSON.parse(line);
});
