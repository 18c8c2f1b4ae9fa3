/** The build puts Ruby files into the bundle as text. */
declare module '*.rb' {
  const text: string;
  export default text;
}

/** The build puts in the text of each file in the folder, by its path there. */
declare module 'embed-folder:*' {
  const files: Readonly<Record<string, string>>;
  export default files;
}
