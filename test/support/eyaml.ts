export const KEYS = '--pkcs7-private-key /etc/eyaml/private.pem --pkcs7-public-key /etc/eyaml/public.pem';

export const HIERA = `version: 5
hierarchy:
  - name: secrets
    lookup_key: eyaml_lookup_key
    path: secrets.eyaml
    options: { pkcs7_private_key: /etc/eyaml/private.pem, pkcs7_public_key: /etc/eyaml/public.pem }`;

export function encrypted(machine, text) {
  return machine.sh(`eyaml encrypt ${KEYS} --output string --stdin 2>/dev/null`, { input: text });
}
