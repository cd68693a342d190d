/** Reads the page's types through the TypeScript compiler, and compares JSON values with them. */
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const ANSWERS = fileURLToPath(new URL('../../src/api/answers.ts', import.meta.url));

/** One of the forms that a value may take: a member of a union, or the lack of an optional value. */
type Form = { label: string } & (
  | { kind: 'absent' | 'null' | 'string' | 'number' | 'boolean' }
  | { kind: 'literal'; value: unknown }
  | { kind: 'array'; item: Shape }
  | { kind: 'object'; members: Map<string, Shape>; others?: Shape }
);

/** A declared type. All uses of one declaration share one shape. */
interface Shape {
  /** Such as `Track.unit` or `EventKind`. */
  place: string;
  forms: Form[];
}

class Reader {
  readonly shapes = new Map<string, Shape>();

  constructor(private readonly checker: ts.TypeChecker) {}

  shapeOf(type: ts.Type, where: string): Shape {
    const place = (type.isUnion() && type.aliasSymbol?.name) || where;
    let shape = this.shapes.get(place);
    if (shape) return shape;
    this.shapes.set(place, (shape = { place, forms: [] }));
    const forms = (type.isUnion() ? type.types : [type]).map((one) => this.formOf(one, place));
    // The compiler takes `boolean` for the union of true and false.
    shape.forms = [...new Map(forms.map((form) => [form.label, form])).values()];
    return shape;
  }

  membersOf(type: ts.Type, place: string): Map<string, Shape> {
    const members = type.getProperties().map((member) => {
      const parent = member.valueDeclaration?.parent;
      const owner = parent && ts.isInterfaceDeclaration(parent) ? parent.name.text : place;
      const shape = this.shapeOf(this.checker.getTypeOfSymbol(member), `${owner}.${member.name}`);
      return [member.name, shape] as const;
    });
    return new Map(members);
  }

  private formOf(type: ts.Type, place: string): Form {
    const is = (flags: ts.TypeFlags) => (type.flags & flags) !== 0;
    const label = this.checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation);
    if (is(ts.TypeFlags.Undefined)) return { kind: 'absent', label: 'absent' };
    if (is(ts.TypeFlags.Null)) return { kind: 'null', label };
    if (is(ts.TypeFlags.String)) return { kind: 'string', label };
    if (is(ts.TypeFlags.Number)) return { kind: 'number', label };
    if (is(ts.TypeFlags.BooleanLike)) return { kind: 'boolean', label: 'boolean' };
    if (type.isLiteral()) return { kind: 'literal', value: type.value, label };
    // Such as `any`, which nothing could contradict.
    if (!is(ts.TypeFlags.Object)) throw new Error(`${place}: cannot check the type ${label}.`);
    const indexed = type.getNumberIndexType();
    if (indexed && this.checker.isArrayType(type)) {
      return { kind: 'array', item: this.shapeOf(indexed, `${place}[]`), label };
    }
    const others = type.getStringIndexType();
    const open = others && (others.flags & ts.TypeFlags.Never) === 0;
    return {
      kind: 'object',
      members: this.membersOf(type, place),
      others: open
        ? this.shapeOf(this.checker.getNonNullableType(others), `${place}.*`)
        : undefined,
      label,
    };
  }
}

function kindOf(value: unknown): string {
  if (value === undefined) return 'absent';
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

/** What one value showed: where it broke its type, and which forms it took. */
class Findings {
  readonly faults = new Set<string>();
  readonly seen = new Set<Form>();

  compare(shape: Shape, value: unknown) {
    const kind = kindOf(value);
    const [first, ...more] = shape.forms.filter((form) =>
      form.kind === 'literal' ? form.value === value : form.kind === kind,
    );
    if (!first) {
      const listed = kind === 'string' && shape.forms.some((form) => form.kind === 'literal');
      this.faults.add(`${shape.place} is ${listed ? JSON.stringify(value) : kind} in an answer`);
    } else if (more.length === 0) {
      this.enter(shape, first, value);
    } else {
      // Of several kinds of object, it is the one that it fits best.
      const best = [first, ...more]
        .map((form) => new Findings().enter(shape, form, value))
        .reduce((a, b) => (b.faults.size < a.faults.size ? b : a));
      for (const fault of best.faults) this.faults.add(fault);
      for (const form of best.seen) this.seen.add(form);
    }
  }

  private enter(shape: Shape, form: Form, value: unknown) {
    this.seen.add(form);
    if (form.kind === 'array') for (const item of value as unknown[]) this.compare(form.item, item);
    if (form.kind !== 'object') return this;
    const object = value as Record<string, unknown>;
    for (const name of new Set([...form.members.keys(), ...Object.keys(object)])) {
      const member = form.members.get(name) ?? form.others;
      const owner = /^\w+$/.test(form.label) ? form.label : shape.place;
      if (member) this.compare(member, object[name]);
      else this.faults.add(`${owner} lacks the member ${name}`);
    }
    return this;
  }
}

/** An answer, and the key of `Answers` that declares it. */
export interface Sample {
  route: string;
  answer: unknown;
}

/**
 * Every way in which the types differ from the answers: what an answer holds against its type, and
 * what a type allows that no answer shows. `edit` may change the types' source before it is read.
 */
export function differences(samples: Sample[], edit = (source: string) => source): string[] {
  const options = { strict: true, lib: ['lib.es5.d.ts'], types: [] };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => edit(ts.sys.readFile(path) ?? '');
  const program = ts.createProgram([ANSWERS], options, host);
  const checker = program.getTypeChecker();
  const root = program
    .getSourceFile(ANSWERS)
    ?.statements.filter(ts.isInterfaceDeclaration)
    .find(({ name }) => name.text === 'Answers');
  if (!root) throw new Error(`${ANSWERS} does not declare Answers.`);
  const reader = new Reader(checker);
  const routes = reader.membersOf(checker.getTypeAtLocation(root), 'Answers');

  const findings = new Findings();
  for (const { route, answer } of samples) {
    const shape = routes.get(route);
    if (shape) findings.compare(shape, answer);
    else findings.faults.add(`Answers lacks the route ${route}`);
  }
  const unseen = [...reader.shapes.values()].flatMap(({ place, forms }) =>
    forms
      .filter((form) => !findings.seen.has(form))
      .map(({ label }) => `${place} is ${label} in no answer`),
  );
  return [...findings.faults, ...unseen].sort();
}
