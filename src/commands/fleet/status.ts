import { FleetCommand } from '../../cli/fleet-command.js';
import { fleetFlags } from '../../cli/fleet-flags.js';
import { statusJob } from '../../fleet/jobs/status.js';
import { fleetStatusText } from '../../ui/fleet/tables.js';

export default class FleetStatus extends FleetCommand {
  static override summary = 'Show which hosts are behind, failing, held back, disabled or pinned';
  static override description = 'It exits 0 if every host answered, and the last whole run of none of them failed.';
  static override usage = 'fleet status [FLAGS] [USER@]HOST[:PORT]...';
  static override examples = ['papply fleet status --hosts hosts.txt'];
  static override strict = false;
  static override flags = fleetFlags;

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(FleetStatus);
    await this.dispatch(argv, flags, { ...statusJob(), text: fleetStatusText });
  }
}
