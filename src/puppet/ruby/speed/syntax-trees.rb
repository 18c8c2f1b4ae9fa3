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

  # Marshal forgets what was frozen, and a function can tell.
  dump = lambda do |tree|
    parts = {}.compare_by_identity
    unseen = [tree]
    until unseen.empty?
      next if parts.key?(part = unseen.pop)

      parts[part] = true
      unseen.concat(part.to_a) if part.is_a?(Enumerable)
      part.instance_variables.each { |name| unseen << part.instance_variable_get(name) }
    end
    Marshal.dump([tree, parts.keys.select(&:frozen?)])
  rescue TypeError, SystemStackError
    nil
  end

  override Puppet::Util::Log.singleton_class do
    define_method(:create) { |*arguments| super(*arguments).tap { messages += 1 } }
  end

  override parser do
    define_method(:parse_file) do |file|
      key = [self.class.name, file.to_s, Puppet[:tasks]]
      tree, frozen = (Marshal.load(earlier[key]) if earlier[key] && File.file?(file))
      if tree && tree.locator.string.b == File.binread(file)
        used[key] = earlier[key]
        frozen.each(&:freeze)
        Puppet::Pops::IssueReporter.assert_and_report(validate(tree), emit_warnings: true)
        next tree
      end

      # A file that gives a warning is parsed in every run, so that each one warns.
      before = messages
      super(file).tap { |parsed| used[key] = dump.call(parsed) if messages == before }
    end
  end

  # Only this run's trees stay, which bounds the entry.
  puppet = Process.pid
  at_exit do
    is_new = used.any? { |key, bytes| earlier[key] != bytes }
    Papply::Cache.write(*entry, Marshal.dump(used)) if is_new && Process.pid == puppet
  end
end
