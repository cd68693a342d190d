import { isOffline } from '../api/client';
import type { EventKind, TrackKind, Tracks } from '../api/timeline_types';
import { queryString } from '../app/route';
import { setQuery, useParam } from '../app/router';
import { rowsOf, sectionOf, type Row } from '../table/model';
import { CsvButton, CsvLink, PagedTable, saveCsv } from '../table/table_card';
import { formatDuration, formatTime } from '../text/format';
import { useAnswer, useTrace } from '../trace/context';
import { traceApi, traceHref } from '../trace/links';
import { eventColor, idleCause } from '../ui/colors';
import { Button, Segmented } from '../ui/controls';
import { Loaded } from '../ui/states';
import { Panel } from './panel';
import { lengthOf, type Span } from './span';

const subjects: [TrackKind, string][] = [
  ['stream', 'GPU work'],
  ['idle', 'Idle'],
  ['calls', 'API calls'],
  ['ranges', 'Ranges'],
];

function nameCell(row: Row, label: string) {
  const event = { kind: row.text('kind') as EventKind, name: row.text('name') };
  return (
    <>
      <span class="swatch" style={{ background: eventColor(event) }} />
      {event.kind === 'idle' ? idleCause(event.name).label : label}
    </>
  );
}

export function SpanPanel({
  span,
  tracks,
  onFit,
}: {
  span: Span;
  tracks: Tracks;
  onFit: () => void;
}) {
  const { id } = useTrace();
  const options = subjects.filter(([kind]) => tracks.tracks.some((track) => track.kind === kind));
  const [subject, setSubject] = useParam('of', options[0]?.[0]);
  const ids = tracks.tracks.filter(({ kind }) => kind === subject).map((track) => track.id);
  const window = { from_ns: Math.floor(span.from), to_ns: Math.ceil(span.to) };
  const asked = { ...window, tracks: subject === 'stream' ? null : ids.join() };
  const load = useAnswer('span', asked, 'revision');
  const names = sectionOf(load.value, 'names');
  // An event that the span cuts counts whole, as on the other pages.
  const isCut = rowsOf(names).some((row) => row.cell('within_ns') !== row.cell('total_ns'));
  const heading = (
    <>
      <h2>{formatDuration(lengthOf(span))}</h2>
      <span class="grow clip faint">
        from {formatTime(span.from)} to {formatTime(span.to)}
      </span>
      <Segmented
        label="Statistics of"
        options={options}
        value={subject as TrackKind}
        onChange={setSubject}
      />
      {!isOffline() && (
        <a class="button quiet" href={traceHref(id, 'summary')}>
          Analyse this span
        </a>
      )}
      <Button look="quiet" icon="fit" onClick={onFit}>
        Zoom to it
      </Button>
      {isOffline() ? (
        names && <CsvButton onClick={() => saveCsv('span', names)} />
      ) : (
        <CsvLink href={`${traceApi(id)}/span${queryString({ ...asked, format: 'csv' })}`} />
      )}
    </>
  );
  return (
    <Panel label="Selected span" heading={heading}>
      <Loaded load={load}>
        {(report) => {
          const byTrack = sectionOf(report, 'tracks');
          return (
            <div class="span-tables">
              <div>
                {names && (
                  <PagedTable
                    table={names}
                    stateName="names"
                    columns={[
                      'name',
                      'count',
                      'total_ns',
                      ...(isCut ? ['within_ns'] : []),
                      'mean_ns',
                      'min_ns',
                      'max_ns',
                    ]}
                    headings={{ within_ns: 'In the span' }}
                    cells={{ name: nameCell }}
                    empty="Nothing of this kind is in the span."
                    onPick={(row) => setQuery({ q: row.text('name'), exact: true })}
                  />
                )}
              </div>
              <div>
                {byTrack && (
                  <PagedTable
                    table={byTrack}
                    stateName="tracks"
                    columns={['name', 'count', 'busy_ns', 'busy']}
                    headings={{ name: 'Track', busy: 'Share' }}
                  />
                )}
              </div>
            </div>
          );
        }}
      </Loaded>
    </Panel>
  );
}
