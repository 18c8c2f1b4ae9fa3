# Makes the patches that papply chose for this run, with --stock too.
# papply's catalog caches load this, just after Puppet has read its settings.
require_relative 'patch'
require_relative 'workspace'

Papply::Workspace.json('patches.json').each { |name| require_relative name }
