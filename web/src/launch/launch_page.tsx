import { ApiError, get, launchKey } from '../api/client';
import { useLoad, usePolling } from '../api/use_load';
import { useParam } from '../app/router';
import { useSignal } from '../app/signal';
import { Button, Field } from '../ui/controls';
import { Card, Notice, Page } from '../ui/layout';
import { Prose } from '../ui/prose';
import { EmptyState, Loaded } from '../ui/states';
import { keepLaunchKey } from './key';
import { RunCard, RunList } from './runs';
import { SetUp } from './set_up';
import type { Form, Run } from './types';

function Locked({ refusal }: { refusal?: string }) {
  return (
    <Page title="Launch" layout="narrow">
      <Card>
        <EmptyState
          title="Starting a run takes the launch key"
          icon="key"
          action={
            <form
              class="stack launch-key"
              onSubmit={(event) => {
                event.preventDefault();
                keepLaunchKey((new FormData(event.currentTarget).get('key') as string).trim());
              }}
            >
              <Field label="Launch key">
                <input name="key" type="password" autocomplete="off" required />
              </Field>
              {refusal && (
                <Notice tone="error">
                  <Prose text={refusal} />
                </Notice>
              )}
              <Button type="submit" look="primary">
                Unlock
              </Button>
            </form>
          }
        >
          <code>warpglass view --launch</code> printed it in its terminal. A link to this dashboard
          lets you read traces, and nothing more.
        </EmptyState>
      </Card>
    </Page>
  );
}

function Unlocked({ form, firstRuns }: { form: Form; firstRuns: Run[] }) {
  const load = useLoad(() => get('api/launch/runs'), []);
  const runs = load.value?.runs ?? firstRuns;
  const going = runs[0]?.status === null;
  usePolling(load, going && !load.error ? 400 : 3000);
  const [chosen, choose] = useParam('run');
  const run = runs.find(({ id }) => String(id) === chosen) ?? runs[0];
  return (
    <div class="launch">
      <SetUp
        form={form}
        initial={firstRuns[0]?.values ?? {}}
        going={going}
        onStarted={() => {
          choose('');
          load.reload();
        }}
      />
      <div class="stack launch-runs">
        {load.error && (
          <Notice tone="error">
            <Prose text={load.error.message} />
          </Notice>
        )}
        {run ? (
          <RunCard key={run.id} run={run} onChanged={load.reload} />
        ) : (
          <Card>
            <EmptyState title="No runs yet" icon="play">
              Once you start one, its output and its trace are here.
            </EmptyState>
          </Card>
        )}
        {runs.length > 1 && <RunList runs={runs} chosen={run} />}
      </div>
    </div>
  );
}

export function LaunchPage() {
  const key = useSignal(launchKey);
  const load = useLoad(
    async () => (key ? { form: await get('api/launch'), ...(await get('api/launch/runs')) } : null),
    [key],
  );
  const refused = load.error instanceof ApiError && load.error.status === 403;
  if (!key || refused) return <Locked refusal={load.error?.message} />;
  return (
    <Page title="Launch" subtitle="Run a command on the server's machine, and record it">
      <Loaded load={load}>{({ form, runs }) => <Unlocked form={form} firstRuns={runs} />}</Loaded>
    </Page>
  );
}
