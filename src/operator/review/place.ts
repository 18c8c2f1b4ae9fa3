/** `manifests/site.pp:4`, or as much of that as is known. */
export function placeOf({ file, line }: { file: string | null; line: number | null }): string {
  return [file, line].filter(Boolean).join(':');
}
