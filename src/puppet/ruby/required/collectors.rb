# With no source of exported resources, Puppet lets collectors find nothing, and then purges what they found before.
# This ends the run first. A purge is suspect until it has once been applied here with no source.
# The first run that collects from the node list is guarded too, since that may have only a part of the site so far.
require 'set'
require_relative '../losses'
require_relative '../uncollected'

module Papply
  module Collectors
    RUN = Workspace.json('collectors.json', symbolize_names: true)

    Collector = Struct.new(:type, :file, :line) do
      # The type that it puts into a catalog. It is nil for a defined type, which can hold anything.
      def brings
        return @brings if defined?(@brings)

        @brings = type == 'concat::fragment' ? 'concat_fragment' : Puppet::Type.type(type) && type
      end
    end

    class << self
      def found
        @found ||= []
      end

      def guard(catalog)
        real = !Puppet[:noop] && !RUN[:plan]
        if Puppet[:storeconfigs] && !RUN[:fromList]
          Uncollected.reset if real
          return yield
        end

        purges = Losses.purges_in(catalog)
        known = recall(purges)
        loses = RUN[:mayStop] && !(RUN[:fromList] && known.from_list?) && losses?(catalog, purges, known)
        # A plan goes on, since it is how to see what --ignore-losses would do.
        exit 1 if loses && !(RUN[:plan] && RUN[:fromList])

        usual = real && !RUN[:trial]
        if RUN[:fromList] && real
          Uncollected.reset(from_list: usual || known.from_list?)
          return yield
        end

        known.add_types(found.map(&:type)) if usual
        # Even a no-op run writes Puppet's state, and so hides that a machine is new, or runs this way already.
        known.save if usual || (known.reassuring? && !RUN[:plan])
        started = Time.now.to_f
        yield.tap do
          known.add_purges(purges, started..) if usual
          known.save if usual
        end
      end

      private

      # 1.0.0 and 1.1.0 kept no note. Their last run cannot have had a source unless PuppetDB's plugins are here.
      def recall(purges)
        return Uncollected.new(RUN[:statefile]) if !RUN[:lastRun] || File.exist?(Uncollected::FILE)

        Puppet::Util::Storage.load
        known = Uncollected.new(RUN[:statefile])
        known.add_types(found.map(&:type))
        known.add_purges(purges, Range.new(*RUN[:lastRun])) if Gem.find_files('puppet/util/puppetdb.rb').empty?
        known
      end

      def losses?(catalog, purges, known)
        suspects = purges.select { |purge| found.any? { |collector| suspect?(collector, purge, known) } }
        return false if suspects.empty?

        child = fork do
          Puppet::Util::Log.close_all
          write_losses(Losses.new(catalog).of(suspects), known)
          exit!(true)
        end
        return Workspace.exist?('losses.json') if Process.wait2(child).last.success?

        raise Puppet::Error, 'papply could not tell what a run without exported resources would delete'
      end

      def suspect?(collector, purge, known)
        inherited?(purge, known) || newly_collects?(collector, purge, known)
      end

      def inherited?(purge, known)
        !known.never_collected? && !known.purge?(purge)
      end

      # The code may just have put the collector in the place of plain resources. Or one manifest both collects and
      # purges, and nothing says where this machine's files are from.
      def newly_collects?(collector, purge, known)
        !RUN[:fromList] && !known.type?(collector.type) &&
          (known.purge?(purge) || (collector.file == purge.file && purge.type != :concat_file))
      end

      def explains?(collector, loss, known)
        return true if loss.type && collector.brings == loss.type && newly_collects?(collector, loss.purge, known)

        may_bring = [nil, collector.brings].include?(loss.type) || collector.brings.nil?
        may_bring && inherited?(loss.purge, known) && (loss.type != 'file' || known.from_before?(loss.path))
      end

      def write_losses(losses, known)
        causes = losses.to_h { |loss| [loss, found.select { |collector| explains?(collector, loss, known) }] }
        lost = Losses.unpackaged(losses.select { |loss| causes[loss].any? })
        names = lost.map { |loss| Secrets.hide_titles(loss.name).scrub }
        answer = { collectors: lost.flat_map(&causes).uniq.map(&:to_h), losses: names }
        File.write(Workspace.path('losses.json'), JSON.generate(answer)) if lost.any?
      end
    end

    Patch.required 'keep what exported resources brought to this machine' do
      require 'puppet/configurer'
      require 'puppet/pops'
      calls Puppet::Pops::Model::CollectExpression, query: 0, type_expr: 0, file: 0, line: 0
      calls Puppet::Type, deleting?: 0, parameters: 0
      calls Puppet::Util::Storage.singleton_class, load: 0, cache: 1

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
          Collectors.guard(arguments.first.fetch(:catalog)) { super }
        end
      end
    end
  end
end
