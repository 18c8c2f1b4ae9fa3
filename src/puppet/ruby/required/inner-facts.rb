# To Facter, `--fact os.family=RedHat` is a fact with a dot in its name. This also puts the value inside the fact `os`.
module Papply::InnerFacts
  class << self
    # It adds no fact at the top, since that would be a variable too, which a manifest may assign itself.
    def apply(facts, given)
      given.each do |name, text|
        top, *path = name.split('.')
        facts[top] = with(facts[top], path, text) if path.any? && facts[top].is_a?(Hash) && top != 'papply'
      end
    end

    private

    def with(old, (key, *rest), text)
      return like(old, text) unless key
      return old unless old.nil? || old.is_a?(Hash)

      {}.merge(old || {}, key => with(old&.[](key), rest, text))
    end

    # As text, "false" would be true, and "8" no number to compare.
    def like(old, text)
      case old
      when true, false then { 'true' => true, 'false' => false }.fetch(text, text)
      when Numeric then Integer(text, 10, exception: false) || Float(text, exception: false) || text
      else text
      end
    end
  end

  file = 'facts/papply.json'
  GIVEN = (Papply::Workspace.exist?(file) ? Papply::Workspace.json(file) : {}).select { |name, _| name.include?('.') }

  if GIVEN.any?
    Papply::Patch.required 'set a part of a structured fact' do
      require 'puppet/indirector/facts/facter'
      calls Puppet::Node::Facts, values: 0

      override Puppet::Node::Facts::Facter do
        def find(*)
          super.tap { |facts| Papply::InnerFacts.apply(facts.values, GIVEN) }
        end
      end
    end
  end
end
