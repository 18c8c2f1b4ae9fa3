# Notes what a compile with no PuppetDB leaves out.
module Papply
  module Gaps
    def self.noted
      @noted ||= Set.new
    end

    noted << 'With this Puppet, papply cannot check where the code and data came from.' unless Strays::PATCH.active?

    Patch.required 'tell what is missing without PuppetDB' do
      override Puppet::Pops::Evaluator::Collectors::ExportedCollector do
        def evaluate(*)
          Gaps.noted << "#{@type} <<| |>> collected nothing, since exported resources are in PuppetDB."
          super
        end
      end

      override Puppet::Pops::Evaluator::EvaluatorImpl do
        def call_function(name, *)
          return super unless name == 'puppetdb_query'

          Gaps.noted << 'puppetdb_query() gave an empty list, since PuppetDB is not asked.'
          []
        end
      end
    end
  end
end
