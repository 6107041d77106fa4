// A verifier that follows docs/signed-formats.md and shares no code with aioq.
// Reads {keys, bundle, commitment, retired, bank} on standard input, and throws at the first thing that does not hold.
import assert from "node:assert/strict";
import { createHash, createPublicKey, verify } from "node:crypto";
import { readFileSync } from "node:fs";

const { keys, bundle, commitment, retired, bank } = JSON.parse(readFileSync(0, "utf8"));

function jcs(value) {
  if (Array.isArray(value)) return `[${value.map(jcs).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  return `{${Object.keys(value).sort().map((key) => `${JSON.stringify(key)}:${jcs(value[key])}`).join(",")}}`;
}
const sha256 = (...parts) => createHash("sha256").update(Buffer.concat(parts.map((p) => Buffer.from(p)))).digest();
const hex = (...parts) => sha256(...parts).toString("hex");
const own = keys.keys.filter((key) => !key.legacyOnly);
const accepts = (key, message, signature) =>
  verify(null, Buffer.from(message), createPublicKey({ key, format: "jwk" }), signature);

function checkSigned({ signature, signatureAlg, signatureKeyId }, message) {
  assert.equal(signatureAlg, "Ed25519");
  const key = own.find(({ kid }) => kid === signatureKeyId);
  assert(accepts(key, message, Buffer.from(signature, "base64url")), "bad signature");
}

const report = bundle.record.scoreReport;
const { signature, signatureAlg, signatureKeyId, ...signed } = report;
checkSigned(report, jcs(signed));

const { index, leaf, checkpoint, hashes } = bundle.inclusion;
const [text, signatures] = checkpoint.split("\n\n");
const [origin, size, root] = text.split("\n");
const lines = signatures.split("\n").filter((line) => line.startsWith(`\u2014 ${origin} `));
const byOwnKey = (bytes) =>
  own.some(
    (key) =>
      sha256(origin, [0x0a, 0x01], Buffer.from(key.x, "base64url")).subarray(0, 4).equals(bytes.subarray(0, 4)) &&
      accepts(key, `${text}\n`, bytes.subarray(4)),
  );
assert(lines.map((line) => Buffer.from(line.split(" ")[2], "base64")).some(byOwnKey), "bad checkpoint");

assert.deepEqual([leaf.kind, leaf.id, leaf.sha256], ["record", report.certId, hex(jcs(signed))]);
assert(index >= 0 && index < Number(size));
const rest = hashes.map((hash) => Buffer.from(hash, "base64"));
let node = sha256([0], jcs(leaf));
for (let i = index, last = Number(size) - 1; last > 0; i = Math.floor(i / 2), last = Math.floor(last / 2)) {
  if (i % 2) node = sha256([1], rest.shift(), node);
  else if (i < last) node = sha256([1], node, rest.shift());
}
assert(rest.length === 0 && node.toString("base64") === root, "bad proof");

assert.equal(hex(jcs(commitment.hashes)), commitment.snapshotSha256);
assert.equal(report.conditions.poolSnapshotSha256, commitment.snapshotSha256);
checkSigned(commitment, commitment.snapshotSha256);
assert.equal(report.conditions.gateASha256, hex(jcs(bank.items)));

for (const { id, scenario, question, options, expected, article, salt, weight } of retired.items) {
  const body = { scenario, question, expected, article, ...(options && { options }), ...(salt && { salt, weight }) };
  assert.equal(hex(id, jcs(body)), commitment.hashes.find((entry) => entry.id === id).sha256, "bad variant");
}
console.log(JSON.stringify({ message: jcs(signed), variants: retired.items.length }));
