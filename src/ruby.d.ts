/** The build puts Ruby files into the bundle as text. */
declare module '*.rb' {
  const text: string;
  export default text;
}
