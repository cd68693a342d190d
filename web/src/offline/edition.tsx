import { useLayoutEffect } from 'preact/hooks';
import { answerWith } from '../api/client';
import type { Edition } from '../app/edition';
import { navigate } from '../app/router';
import { traceHref } from '../trace/links';
import { Badge } from '../ui/controls';
import { Archive, TRACE_ID } from './archive';

/** If this page is an exported file, its own data stands in for the server from now on. */
export function readExport() {
  const element = document.getElementById('warpglass-data');
  if (!element) return;
  const archive = new Archive(JSON.parse(element.textContent ?? '') as Record<string, unknown>);
  answerWith((path, query) => archive.answer(path, query));
}

function Home() {
  useLayoutEffect(() => navigate(traceHref(TRACE_ID), { replace: true }), []);
  return null;
}

export const exportEdition: Edition = {
  pages: { '/': Home },
  links: [],
  Corner: () => <Badge>Exported page</Badge>,
};
