# Follows fact-order.rb in a run.

# Most manifests and EPP templates are as in the last run, and a syntax tree loads faster than its file parses.
# A tree serves only for the very text that it came from. Puppet validates it again, since that depends on settings.
Papply::Patch.speed do
  parser = Puppet::Pops::Parser::EvaluatingParser
  code = source_of(parser, :parse_file).delete(" \n")
  expect code.include?('defparse_file(file)clear()assert_and_report(parser.parse_file(file),file).modelend')
  expect code.include?('(parse_result.model)IssueReporter.assert_and_report(validation_result,:emit_warnings=>true)')

  entry = ['syntax-trees', Papply::Cache.libraries]
  earlier = Papply::Cache.read(*entry)&.then { |bytes| Marshal.load(bytes) } || {}
  used = {}
  messages = 0

  # Gives the text and the tree. Marshal forgets what was frozen, and a function can tell.
  dump = lambda do |tree|
    parts = {}.compare_by_identity
    unseen = [tree]
    until unseen.empty?
      next if parts.key?(part = unseen.pop)

      parts[part] = true
      unseen.concat(part.to_a) if part.is_a?(Enumerable)
      part.instance_variables.each { |name| unseen << part.instance_variable_get(name) }
    end
    [tree.locator.string.b, Marshal.dump([tree, parts.keys.select(&:frozen?)])]
  rescue TypeError, SystemStackError
    nil
  end

  override Puppet::Util::Log.singleton_class do
    define_method(:create) { |*arguments| super(*arguments).tap { messages += 1 } }
  end

  # A template from anywhere else may hold a secret.
  in_code = lambda do |file|
    environment = Puppet.lookup(:current_environment)
    roots = [environment.manifest, *environment.full_modulepath]
    "#{File.expand_path(file)}/".start_with?(*roots.map { |root| "#{root}/" })
  end

  override parser do
    define_method(:parse_file) do |file|
      key = [self.class.name, file.to_s, Puppet[:tasks]]
      text, bytes = kept = used[key] || earlier[key]
      if kept && File.file?(file) && File.binread(file) == text
        used[key] = kept
        tree, frozen = Marshal.load(bytes)
        frozen.each(&:freeze)
        Puppet::Pops::IssueReporter.assert_and_report(validate(tree), emit_warnings: true)
        next tree
      end

      # A file that gives a warning is parsed in every run, so that each one warns.
      before = messages
      super(file).tap { |parsed| used[key] = dump.call(parsed) if messages == before && in_code.call(file) }
    end
  end

  # Only this run's trees stay, which bounds the entry.
  puppet = Process.pid
  at_exit do
    Papply::Cache.write(*entry, Marshal.dump(used)) if Process.pid == puppet && used.any? && used != earlier
  end
end
