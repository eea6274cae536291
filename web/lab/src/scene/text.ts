// The controls edit the scene's text and preserve its comments, so the editor, links and saved
// files always match the simulation. Only the engine validates the text.
import { type Document, isAlias, isCollection, isScalar, parseDocument, visit } from "yaml";

export type YamlValue = number | boolean | string | YamlValue[] | { [key: string]: YamlValue };

/** New values by dotted key, as for `--set`. `null` removes a key or a list item. */
export type SceneChanges = Record<string, YamlValue | null>;

// The failsafe schema reads every scalar as a string, so seeds and fractions keep their spelling.
function parseScene(text: string): Document {
  const document = parseDocument(text, { schema: "failsafe" });
  // Expand aliases, so that an edit does not affect other uses of the anchored value.
  visit(document, {
    Alias: (_, alias) => {
      const anchored = alias.resolve(document);
      if (!anchored || isAlias(anchored)) return undefined;
      const copy = anchored.clone() as typeof anchored;
      delete copy.anchor;
      return copy;
    },
  });
  return document;
}

function createNode(document: Document, value: YamlValue): unknown {
  const stringified: unknown = JSON.parse(JSON.stringify(value), (_, item: unknown) =>
    typeof item === "number" || typeof item === "boolean" ? String(item) : item,
  );
  return document.createNode(stringified, { flow: true });
}

function setValue(document: Document, key: string, value: YamlValue | null): void {
  const path = key.split(".").map((segment) => (/^\d+$/.test(segment) ? Number(segment) : segment));
  if (value === null) {
    if (document.hasIn(path)) document.deleteIn(path);
    return;
  }
  for (let depth = 1; depth < path.length; depth++)
    if (!isCollection(document.getIn(path.slice(0, depth))))
      document.setIn(
        path.slice(0, depth),
        typeof path[depth] === "number" ? document.createNode([]) : createNode(document, {}),
      );

  const existing = document.getIn(path, true);
  if (isScalar(existing) && typeof value !== "object") existing.value = String(value);
  else document.setIn(path, createNode(document, value));
}

/** `text` must have passed the engine's validation, which bounds the expansion of its aliases. */
export function editSceneText(text: string, changes: SceneChanges): string {
  const document = parseScene(text);
  for (const [key, value] of Object.entries(changes)) setValue(document, key, value);
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** Finds the seed only if it is on a line of its own, as in the demos' scenes. */
export function getSeed(text: string): string | undefined {
  return /^seed: "?([0-9a-f]{16})\b/m.exec(text)?.[1];
}
