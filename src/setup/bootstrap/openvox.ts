import { Failure } from '../../system/failure.js';
import { tryRead } from '../../system/files/files.js';

/** What plain "openvox" means. It serves the most systems, and must not move, or one fleet would get two versions. */
export const USUAL_OPENVOX = 8;

export const OPENVOX_SYSTEMS = 'https://voxpupuli.org/openvox/install/';

export interface System {
  /** The text of os-release(5). */
  osRelease: string;
  fips: boolean;
}

export function thisSystem(): System {
  return {
    osRelease: tryRead('/etc/os-release') ?? tryRead('/usr/lib/os-release') ?? '',
    fips: tryRead('/proc/sys/crypto/fips_enabled')?.trim() === '1',
  };
}

/** The address of OpenVox's release package for a system. Only its server knows which versions of that it has. */
export function openvoxRelease(major: number, { osRelease, fips }: System): { url: string; system: string } {
  const field = (name: string): string => new RegExp(`^${name}=["']?(.*?)["']?\\s*$`, 'm').exec(osRelease)?.[1] ?? '';
  const [id, version, system] = [field('ID'), field('VERSION_ID'), field('PRETTY_NAME') || 'this system'];
  const rpm = (family: string): string =>
    `https://yum.voxpupuli.org/openvox${major}-release-${family}-${Number.parseInt(version, 10)}.noarch.rpm`;

  if (/^\d[\d.]*$/.test(version)) {
    if (id === 'debian' || id === 'ubuntu')
      return { system, url: `https://apt.voxpupuli.org/openvox${major}-release-${id}${version}.deb` };
    if (id === 'amzn') return { system, url: rpm('amazon') };
    if (id === 'fedora') return { system, url: rpm('fedora') };
    // Oracle Linux says only that it is like Fedora.
    if (/\b(rhel|centos|ol)\b/.test(`${id} ${field('ID_LIKE')}`))
      return { system, url: rpm(fips ? 'redhatfips' : 'el') };
  }
  throw new Failure('apply', `papply knows no OpenVox package source for ${system}.`, {
    hint: `If one at ${OPENVOX_SYSTEMS} fits, give the URL of its release package to --package-source.`,
  });
}
