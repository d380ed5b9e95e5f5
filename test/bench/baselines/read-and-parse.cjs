const { readdirSync, readFileSync } = require("node:fs");

// Usage: read-and-parse.cjs DIRECTORY [EXCLUDED_NAME]. The second argument excludes the gate's own report directory.
function parseFilesBelow(directory) {
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    const path = `${directory}/${entry.name}`;
    if (entry.name === process.argv[3]) continue;
    if (entry.isDirectory()) parseFilesBelow(path);
    else if (path.endsWith(".json")) JSON.parse(readFileSync(path, "utf8"));
    else for (const line of readFileSync(path, "utf8").split("\n")) if (line.startsWith("{")) JSON.parse(line);
  }
}

parseFilesBelow(process.argv[2]);
