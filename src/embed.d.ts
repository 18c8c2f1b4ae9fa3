/** The build bundles such a script or style sheet for a browser, and puts it in as text. */
declare module 'embed:*' {
  const text: string;
  export default text;
}
