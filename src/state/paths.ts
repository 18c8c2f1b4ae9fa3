export interface Places {
  stateDir: string;
  runDir: string;
}
