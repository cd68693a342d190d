/** Cells and links that several pages' tables share. */
import type { ComponentChildren } from 'preact';
import type { Row } from '../table/model';
import { formatQuantity } from '../text/format';
import { useTrace } from '../trace/context';
import { searchHref, spanHref, traceHref } from '../trace/links';
import { eventColor, idleCause } from '../ui/colors';
import { Badge, type Tone } from '../ui/controls';
import { Icon } from '../ui/icon';

export function TimelineLink({
  href,
  onClick,
}: {
  href: string;
  onClick?: (event: MouseEvent) => void;
}) {
  return (
    <a
      class="button quiet square"
      href={href}
      onClick={onClick}
      title="Show on the timeline"
      aria-label="Show on the timeline"
    >
      <Icon name="timeline" />
    </a>
  );
}

function FindLink({ name }: { name: string }) {
  return <TimelineLink href={searchHref(useTrace().id, name)} />;
}

export const findOnTimeline = (row: Row) => <FindLink name={row.text('name')} />;

/** For a row that has a start and either an end or a length. */
export function SpanLink({ row, start, length }: { row: Row; start: string; length: string }) {
  const { id } = useTrace();
  const from = row.number(start);
  return from === null ? null : (
    <TimelineLink
      href={spanHref(id, from, from + (row.number(length) ?? 1000), { device: row.text('device') })}
    />
  );
}

export function KernelLink({
  name,
  page = 'kernels',
  children,
}: {
  name: string;
  page?: string;
  children: ComponentChildren;
}) {
  return (
    <a class="plain-link" href={traceHref(useTrace().id, page, { kernel: name })}>
      {children}
    </a>
  );
}

export function kernelCell(row: Row, label: string) {
  return (
    <>
      <span
        class="swatch"
        style={{ background: eventColor({ kind: 'kernel', name: row.text('name') }) }}
      />
      {label}
    </>
  );
}

export function causeCell(row: Row) {
  const { color, label, meaning } = idleCause(row.text('cause'));
  return (
    <span title={meaning}>
      <span class="swatch" style={{ background: color }} />
      {label}
    </span>
  );
}

export function boundCell(row: Row, label: string) {
  const tones: Partial<Record<string, Tone>> = { memory: 'warning', compute: 'info' };
  return label && <Badge tone={tones[row.text('bound')]}>{label}</Badge>;
}

/** For columns whose unit is in the row's own column `unit`. */
export function quantityCells(...names: string[]) {
  const cell = (name: string) => (row: Row) => {
    const value = row.number(name);
    return value === null ? null : formatQuantity(value, row.text('unit'));
  };
  return Object.fromEntries(names.map((name) => [name, cell(name)]));
}
