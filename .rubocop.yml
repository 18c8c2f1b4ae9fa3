AllCops:
  # That of Puppet 7's own packages.
  TargetRubyVersion: 2.7
  NewCops: disable
  SuggestExtensions: false
  # These are older than the check. Any other Ruby file is linted, so add nothing here.
  Exclude:
    - src/code/release/ruby/copies.rb
    - src/code/release/ruby/describe.rb
    - src/code/release/ruby/install.rb
    - src/code/release/ruby/settings.rb
    - src/puppet/compile/ruby/catalog.rb
    - src/puppet/compile/ruby/eyaml.rb
    - src/puppet/compile/ruby/finder.rb
    - src/puppet/compile/ruby/graph.rb
    - src/puppet/compile/ruby/levels.rb
    - src/puppet/compile/ruby/lineage.rb
    - src/puppet/compile/ruby/lookup.rb
    - src/puppet/compile/ruby/node.rb
    - src/puppet/compile/ruby/notifications.rb
    - src/puppet/compile/ruby/serve.rb
    - src/puppet/compile/ruby/redactor.rb
    - src/puppet/compile/ruby/sources.rb
    - src/puppet/compile/ruby/values.rb
    - src/puppet/compile/ruby/preload.rb
    - src/puppet/compile/ruby/why.rb
    - src/puppet/ruby/checkout.rb
    - src/puppet/ruby/launcher.rb
    - src/puppet/ruby/optional/new-files.rb
    - src/puppet/ruby/optional/noexec.rb
    - src/puppet/ruby/optional/refreshes.rb
    - src/puppet/ruby/optional/strays.rb
    - src/puppet/ruby/lib/puppet/indirector/catalog/papply.rb
    - src/puppet/ruby/lib/puppet/indirector/facts/papply.rb
    - src/puppet/ruby/lib/puppet/indirector/catalog/papply_none.rb
    - src/puppet/ruby/lib/puppet/indirector/node/papply.rb
    - src/puppet/ruby/lib/puppet/reports/papply.rb
    - src/puppet/ruby/required/hiera-paths.rb
    - src/puppet/ruby/required/inner-facts.rb
    - src/puppet/ruby/required/preview.rb
    - src/puppet/ruby/required/server.rb
    - src/puppet/ruby/required/settings.rb
    - src/puppet/ruby/required/stop.rb
    - src/puppet/ruby/required/trusted.rb
    - src/puppet/ruby/speed/large-catalogs.rb
    - src/puppet/ruby/speed/quick-facts.rb
    - src/puppet/ruby/speed/tweaks.rb

# Size is a matter for review, and lines are as long as TypeScript's.
Metrics:
  Enabled: false
Layout/LineLength:
  Max: 120

# A file begins with what it is for, and is named as the TypeScript files are.
Style/Documentation:
  Enabled: false
Style/FrozenStringLiteralComment:
  Enabled: false
Naming/FileName:
  Enabled: false

# A patch shares an object with Puppet, so its variables begin with @papply_.
Naming/MemoizedInstanceVariableName:
  Enabled: false

# Only what the launcher wrote itself, from a folder that no other user can write.
Security/MarshalLoad:
  Exclude:
    - src/puppet/ruby/speed/syntax-trees.rb
