// Whether a signed result has the shape that this release knows. It reads the part of JSON Schema that ours uses.

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const isDay = (text) => /^[1-9]\d{3}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);
const TIME = /^T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$/;
const isMoment = (text) => typeof text === "string" && isDay(text.slice(0, 10)) && TIME.test(text.slice(10));

const TYPES = {
  object: isObject,
  array: Array.isArray,
  string: (value) => typeof value === "string",
  integer: Number.isInteger,
  number: Number.isFinite,
  boolean: (value) => typeof value === "boolean",
  null: (value) => value === null,
};

const KEYWORDS = {
  $ref: (value, path) => fits(value, FORMAT.result.$defs[path.split("/").at(-1)]),
  anyOf: (value, choices) => choices.some((choice) => fits(value, choice)),
  type: (value, type) => TYPES[type](value),
  enum: (value, allowed) => allowed.includes(value),
  const: (value, allowed) => value === allowed,
  format: (value, format) => (format === "date" ? isDay(value) : isMoment(value)),
  minLength: (value, least) => value.trim().length >= least,
  minimum: (value, least) => value >= least,
  maximum: (value, most) => value <= most,
  exclusiveMinimum: (value, bound) => value > bound,
  minItems: (value, least) => value.length >= least,
  maxItems: (value, most) => value.length <= most,
  prefixItems: (value, items) => value.every((each, at) => fits(each, items[at] ?? {})),
  items: (value, item) => value.every((each) => fits(each, item)),
  required: (value, keys) => keys.every((key) => Object.hasOwn(value, key)),
  propertyNames: (value, name) => Object.keys(value).every((key) => fits(key, name)),
  properties: (value, known) => Object.keys(known).every((key) => !Object.hasOwn(value, key) || fits(value[key], known[key])),
  additionalProperties: (value, other, schema) =>
    Object.keys(value).every((key) => Object.hasOwn(schema.properties ?? {}, key) || (other && fits(value[key], other))),
};
const REMARKS = ["$defs", "default", "description", "title"];

// A keyword that is not known here throws, and the file is then refused.
function fits(value, schema) {
  if (schema.type && !TYPES[schema.type](value)) return false;
  return Object.keys(schema).every((word) => REMARKS.includes(word) || KEYWORDS[word](value, schema[word], schema));
}
