// Checks that the description is well-formed OpenAPI. `make test` checks that it is true.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Validator } from "@seriousme/openapi-schema-validator";
import { startDaemon } from "../support/daemon.js";

let daemon, document;
before(async () => {
  daemon = await startDaemon();
  document = await daemon.call("GET", "/openapi.json");
});
after(() => daemon.stop());

// Every object in a JSON value.
function* objectsIn(value) {
  if (value === null || typeof value !== "object") return;
  yield value;
  for (const member of Object.values(value)) yield* objectsIn(member);
}

test("it is valid OpenAPI 3.1", async () => {
  const validator = new Validator();
  assert.deepEqual(await validator.validate(structuredClone(document)), { valid: true });
  assert.equal(validator.version, "3.1");
  const { valid } = await validator.validate({ ...document, tag: "stray" });
  assert.equal(valid, false);
});

test("each operation has a name of its own, a known tag and a success", () => {
  const operations = Object.values(document.paths).flatMap(Object.values);
  assert.equal(new Set(operations.map(({ operationId }) => operationId)).size, operations.length);
  for (const { operationId, summary, tags, responses, parameters } of operations) {
    const names = parameters.map(({ name }) => name);
    assert.ok(summary && document.tags.some(({ name }) => name === tags[0]), operationId);
    assert.ok(Object.keys(responses)[0].startsWith("2"), operationId);
    assert.equal(new Set(names).size, names.length, operationId);
    for (const { name, description } of parameters)
      assert.ok(description, `${operationId} ${name}`);
  }
});

test("every component is referred to, and every reference is to a component", () => {
  const used = new Set([...objectsIn(document)].flatMap(({ $ref }) => $ref ?? []));
  const defined = Object.entries(document.components)
    .filter(([kind]) => kind !== "securitySchemes")
    .flatMap(([kind, named]) => Object.keys(named).map((name) => `#/components/${kind}/${name}`));
  assert.deepEqual([...used].sort(), defined.sort());
});
