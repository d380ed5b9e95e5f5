import { collectAssignedNames, parseStatements } from "./statements.mjs";

/**
 * Splits a bundle into `NAME.cjs` and a `NAME-CHUNK.cjs` for each entry of `chunkPatterns` that matches a declaration.
 * Returns the name and the source of each file. esbuild's own splitting needs `import()` at each use.
 *
 * A file declares each variable of another file as a constant. `deferConstants` must follow: it makes that file load on
 * the first use of such a constant.
 */
export function splitBundle(source, bundleName, chunkPatterns) {
  const statements = parseStatements(source);
  const declarations = new Map(
    statements.flatMap((statement) => statement.declaredNames.map((name) => [name, statement])),
  );
  const chunkNames = assignChunks(statements, declarations, chunkPatterns);
  const getFileName = (statement) => `${[bundleName, chunkNames.get(statement)].filter(Boolean).join("-")}.cjs`;
  const getDeclaringFile = (name) => getFileName(declarations.get(name));
  const listImportedNames = (statement) =>
    statement.variables
      .map(({ name }) => name)
      .filter((name) => declarations.has(name) && getDeclaringFile(name) !== getFileName(statement));
  const sharedNames = [...new Set(statements.flatMap(listImportedNames))];

  const formatFile = (fileName) => {
    const ownStatements = statements.filter((statement) => getFileName(statement) === fileName);
    const imports = [...new Set(ownStatements.flatMap(listImportedNames))].map(
      (name) => `var ${name} = require("./${getDeclaringFile(name)}").getVariable(${sharedNames.indexOf(name)});`,
    );
    // One function, unlike a getter for each variable, costs nothing until another file calls it.
    const cases = sharedNames.flatMap((name, index) =>
      getDeclaringFile(name) === fileName ? `case ${index}: return ${name};` : [],
    );
    return [
      '"use strict";',
      ...imports,
      ...ownStatements.map(({ modulePath, node }) => `// ${modulePath}\n${source.slice(node.start, node.end)}`),
      `module.exports.getVariable = function ($index) { switch ($index) { ${cases.join(" ")} } };`,
    ].join("\n");
  };
  return [...new Set(statements.map(getFileName))].map((fileName) => [fileName, formatFile(fileName)]);
}

/**
 * Returns the chunk of each statement, or `undefined` for the main file. A chunk gets the declarations whose
 * `MODULE_PATH#NAME` its pattern matches, and those that they need and no earlier file does.
 */
function assignChunks(statements, declarations, chunkPatterns) {
  const chunkNames = new Map();
  const assignDependencies = (roots, chunkName) => {
    const pending = [...roots];
    for (const { variables } of pending) {
      for (const declaration of variables.map(({ name }) => declarations.get(name))) {
        if (!declaration || chunkNames.has(declaration)) continue;
        chunkNames.set(declaration, chunkName);
        pending.push(declaration);
      }
    }
  };

  // An import is a copy, so all users of a reassigned variable must be in one file.
  const assignedNames = collectAssignedNames(statements);
  const mustBeInMainFile = ({ declaredNames, variables }) =>
    declaredNames.length === 0 || variables.some(({ name }) => declarations.has(name) && assignedNames.has(name));
  const matchesPattern = ({ modulePath, declaredNames }, pattern) => pattern.test(`${modulePath}#${declaredNames[0]}`);
  const rootsByChunk = [
    [undefined, statements.filter(mustBeInMainFile)],
    ...Object.entries(chunkPatterns).map(([name, pattern]) => [
      name,
      statements.filter((statement) => matchesPattern(statement, pattern)),
    ]),
  ];
  for (const [chunkName, roots] of rootsByChunk) {
    for (const root of roots) if (!chunkNames.has(root)) chunkNames.set(root, chunkName);
  }
  for (const [chunkName, roots] of rootsByChunk) assignDependencies(roots, chunkName);
  return chunkNames;
}
