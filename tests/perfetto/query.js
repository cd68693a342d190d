// node query.js UI_FOLDER TRACE QUERY...
//
// Loads a trace into Perfetto's own trace processor, the WebAssembly build that its UI runs, and
// prints the queries' rows with commas between the cells. The processor expects a web worker, and
// speaks the protobuf messages of trace_processor.proto.
"use strict";
const fs = require("fs");
const path = require("path");
const v8 = require("v8");
const vm = require("vm");

// Optimising the processor's code takes longer than any of these small jobs.
v8.setFlagsFromString("--liftoff-only");

const [folder, trace, ...queries] = process.argv.slice(2);
const [APPEND_DATA, FINALIZE_DATA, QUERY] = [1, 2, 3];

function varint(value) {
  const bytes = [];
  for (; value >= 128; value = Math.floor(value / 128)) bytes.push((value % 128) + 128);
  return Buffer.from([...bytes, value]);
}

function field(number, value) {
  if (typeof value === "number") return Buffer.concat([varint(number * 8), varint(value)]);
  return Buffer.concat([varint(number * 8 + 2), varint(value.length), value]);
}

class Reader {
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }
  varint() {
    let value = 0n;
    for (let shift = 0n; ; shift += 7n) {
      const byte = this.bytes[this.at++];
      value |= BigInt(byte & 127) << shift;
      if (!(byte & 128)) return BigInt.asIntN(64, value);
    }
  }
  take(count) {
    return this.bytes.subarray(this.at, (this.at += count));
  }
}

// The values of one field in a message. Replies hold only integers and bytes.
function values(message, number) {
  const found = [];
  for (const reader = new Reader(message); reader.at < message.length; ) {
    const tag = Number(reader.varint());
    const value = tag % 8 === 0 ? reader.varint() : reader.take(Number(reader.varint()));
    if (tag >> 3 === number) found.push(value);
  }
  return found;
}

function cells(batch) {
  const integers = new Reader(Buffer.concat(values(batch, 2)));
  const reals = new Reader(Buffer.concat(values(batch, 3)));
  const texts = Buffer.concat(values(batch, 5)).toString().split("\0").values();
  const byType = {
    1: () => "null",
    2: () => integers.varint(),
    3: () => reals.take(8).readDoubleLE(),
    4: () => texts.next().value,
  };
  return [...Buffer.concat(values(batch, 1))].map((type) => byType[type]());
}

// Resolves to a function that sends one request and returns the replies.
async function startProcessor() {
  const wasm = fs.readFileSync(path.join(folder, "trace_processor.wasm"));
  // It asks for one file, which it gets from memory.
  class XMLHttpRequest {
    response = wasm;
    open() {}
    send() {}
  }
  const self = { location: { href: "" } };
  const worker = { self, XMLHttpRequest, importScripts() {} };
  const source = fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8");
  vm.compileFunction(source, Object.keys(worker))(...Object.values(worker));
  await new Promise(setImmediate); // It finishes starting in a promise of its own.

  let received = [];
  const port = { postMessage: (bytes) => received.push(bytes) };
  self.onmessage({ data: port });
  return (method, ...args) => {
    received = [];
    port.onmessage({ data: field(1, Buffer.concat([field(2, method), ...args])) });
    return values(Buffer.concat(received), 1);
  };
}

function failIfError(result, number) {
  const error = Buffer.concat(values(result, number)).toString();
  if (error) throw new Error(error);
}

function printRows(call, query) {
  const replies = call(QUERY, field(103, field(1, Buffer.from(query))));
  const result = Buffer.concat(replies.flatMap((reply) => values(reply, 203)));
  failIfError(result, 2);
  const width = values(result, 1).length;
  const all = values(result, 3).flatMap(cells);
  for (let at = 0; at < all.length; at += width) console.log(all.slice(at, at + width).join(","));
}

startProcessor().then((call) => {
  const [appended] = call(APPEND_DATA, field(101, fs.readFileSync(trace)));
  failIfError(values(appended, 201)[0], 2);
  call(FINALIZE_DATA);

  for (const query of queries) printRows(call, query);
});
