# With no source of exported resources, Puppet lets collectors find nothing, and then purges what they found before.
# This ends the run first. It looks for such a loss only until the machine has once run without that type of collector.
require 'pathname'
require 'set'
require_relative '../losses'
require_relative '../secrets'

module Papply
  module Collectors
    RUN = Workspace.json('collectors.json', symbolize_names: true)
    # The types that this machine's usual runs already do without, one a line.
    SETTLED = File.join(Puppet[:statedir], 'papply_uncollected.txt')

    Collector = Struct.new(:type, :file, :line)

    class << self
      def found
        @found ||= []
      end

      def check(catalog)
        usual = RUN[:usual] && !Puppet[:noop]
        return usual && FileUtils.rm_f(SETTLED) if Puppet[:storeconfigs]
        return if found.empty?

        settled = settled_types
        unsettled = found.reject { |collector| settled.include?(collector.type) }
        exit 1 if RUN[:mayStop] && unsettled.any? && losses?(catalog, unsettled)

        # Even a no-op run enters what it would purge in Puppet's state, so that a new machine would no longer look new.
        passed_as_new = RUN[:mayStop] && !RUN[:plan] && !File.exist?(Puppet[:statefile])
        save(settled | unsettled.map(&:type)) if usual || passed_as_new
      end

      private

      def settled_types
        return File.readlines(SETTLED, chomp: true) if File.exist?(SETTLED)

        RUN[:ranWithout] ? found.map(&:type).uniq : []
      end

      def save(types)
        text = types.map { |type| "#{type}\n" }.join
        return if File.exist?(SETTLED) && File.read(SETTLED) == text

        Puppet::FileSystem.replace_file(SETTLED, 0o640) { |file| file.write(text) }
      rescue SystemCallError => e
        Puppet.warning("papply could not write #{SETTLED}: #{e.message}")
      end

      def losses?(catalog, collectors)
        child = fork do
          Puppet::Util::Log.close_all
          write_losses(catalog, collectors)
          exit!(true)
        end
        return Workspace.exist?('losses.json') if Process.wait2(child).last.success?

        raise Puppet::Error, 'papply could not tell what a run without exported resources would delete'
      end

      def write_losses(catalog, collectors)
        dropped = formerly_managed - catalog.resources.map { |resource| comparable(resource.ref) }
        # Only a file whose title is a path can be known again by its name.
        unnamed = dropped.grep_v(%r{\AFile\[/}).to_set { |ref| ref[/[^\[]*/].downcase }
        dropped = dropped.to_set
        causes = Losses.new(catalog).all.to_h do |loss|
          on_record = dropped.include?(comparable(loss.name)) || unnamed.include?(loss.type)
          [loss.name.scrub, collectors.select { |collector| explains?(collector, loss, on_record) }]
        end
        causes.reject! { |_, each| each.empty? }
        answer = { collectors: causes.values.flatten.uniq.map(&:to_h), losses: causes.keys }
        File.write(Workspace.path('losses.json'), JSON.generate(answer)) if causes.any?
      end

      # Unlike resources.txt, state.yaml has concat's fragments too, and no later run takes anything out for weeks.
      def formerly_managed
        Puppet::Util::Storage.clear
        Puppet::Util::Storage.load
        Puppet::Util::Storage.state.keys.map { |ref| comparable(ref.to_s) }
      end

      # A title is on record as it was written, but without its secrets. A purge names the clean path.
      def comparable(ref)
        Secrets.hide_titles(ref.scrub.sub(%r{(?<=\AFile\[)/.*(?=\]\z)}m) { |path| Pathname(path).cleanpath.to_s })
      end

      # A defined type can hold anything. What is not on record counts only if one manifest both collects and purges it.
      def explains?(collector, loss, on_record)
        return on_record || collector.file == loss.file if collector.type == loss.type

        on_record && Puppet::Type.type(collector.type).nil?
      end
    end

    Patch.required 'keep what exported resources brought to this machine' do
      require 'puppet/configurer'
      require 'puppet/pops'
      calls Puppet::Pops::Model::CollectExpression, query: 0, type_expr: 0, file: 0, line: 0
      calls Puppet::Type, deleting?: 0, parameters: 0
      calls Puppet::Util::Storage.singleton_class, clear: 0, load: 0, state: 0

      override Puppet::Pops::Evaluator::CollectorTransformer do
        def transform(expression, *)
          if expression.query.is_a?(Puppet::Pops::Model::ExportedQuery)
            type = expression.type_expr.value.downcase.delete_prefix('::')
            Collectors.found << Collector.new(type, expression.file, expression.line)
          end
          super
        end
      end

      # The catalog is complete by now, and not even the prerun_command has run.
      override Puppet::Configurer do
        def run(*arguments)
          Collectors.check(arguments.first.fetch(:catalog))
          super
        end
      end
    end
  end
end
