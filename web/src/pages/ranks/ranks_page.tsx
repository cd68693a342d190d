import { useParam } from '../../app/router';
import { formatCount } from '../../text/format';
import { FilterBar, NothingPasses } from '../../trace/filters';
import { ALL_ROWS, useView, ViewCard } from '../../trace/view_card';
import { Segmented } from '../../ui/controls';
import { Card, Page } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { Uncollected } from '../view_pages';
import { measures } from './rank_grid';
import { RankMap } from './rank_map';

export function RanksPage() {
  const load = useView('rank-steps', { limit: ALL_ROWS });
  const [chosen, choose] = useParam('measure', measures[0][0]);
  const [measure] = measures.find(([name]) => name === chosen) ?? measures[0];
  if (load.value?.rows.length === 0 && !load.isFiltered) {
    return (
      <Uncollected
        page="Ranks"
        title="This trace has no communication between ranks"
        command="warpglass trace -- torchrun --nproc-per-node 8 train.py"
      >
        This command records NCCL’s collectives on every rank of a host. For several hosts, open
        their files together.
      </Uncollected>
    );
  }
  const isCut = load.value && load.value.total !== load.value.rows.length;
  return (
    <Page title="Ranks" actions={<FilterBar />}>
      <Card
        title="Ranks by steps"
        hint={isCut ? `Only the first ${formatCount(ALL_ROWS)} cells` : load.remark}
        actions={<Segmented label="Measure" options={measures} value={measure} onChange={choose} />}
      >
        <Loaded load={load}>
          {(table) =>
            table.rows.length > 0 ? (
              <RankMap table={table} measure={measure} />
            ) : (
              <NothingPasses what="ranks" />
            )
          }
        </Loaded>
      </Card>
      <ViewCard
        view="ranks"
        title="Ranks"
        hint="A wait counts against the rank that caused it, even where other ranks passed it on"
        sortAtFirst="caused_wait_ns:desc"
        headings={Object.fromEntries(measures)}
        bars={['caused_wait_ns']}
        pageRows={16}
      />
      <ViewCard
        view="collectives"
        title="Collectives"
        hint="Summed over the ranks"
        bars={['wait_ns', 'transfer_ns']}
        pageRows={16}
        searchable
      />
    </Page>
  );
}
