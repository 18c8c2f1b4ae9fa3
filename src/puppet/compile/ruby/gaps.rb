# Notes what a compile with no PuppetDB leaves out.
module Papply
  module Gaps
    def self.noted
      @noted ||= Set.new
    end

    Puppet::Pops::Evaluator::Collectors::ExportedCollector.prepend(Module.new do
      def evaluate
        Gaps.noted << "#{@type} <<| |>> collected nothing, since exported resources are in PuppetDB."
        super
      end
    end)

    Puppet::Pops::Evaluator::EvaluatorImpl.prepend(Module.new do
      def call_function(name, *)
        return super unless name == 'puppetdb_query'

        Gaps.noted << 'puppetdb_query() gave an empty list, since PuppetDB is not asked.'
        []
      end
    end)
  end
end
