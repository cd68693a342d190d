/** The test by which the timeline dims what does not match. */
export function matcher(text: string, exact: boolean): ((name: string) => boolean) | null {
  if (!text) return null;
  // The timeline's answers leave out the middle of a long name.
  const ends = (name: string) => (name.length > 300 ? name.slice(0, 100) + name.slice(-100) : name);
  if (exact) return (name) => ends(name) === ends(text);
  const lower = text.toLowerCase();
  return (name) => name.toLowerCase().includes(lower);
}
