# To Facter, `--fact os.family=RedHat` is a fact with a dot in its name. This also puts the value inside the fact `os`.
require 'json'

module Puppet::PapplyInnerFacts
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

  file = File.expand_path('../../facts/papply.json', __dir__)
  GIVEN = (File.exist?(file) ? JSON.parse(File.read(file, encoding: 'UTF-8')) : {}).select { |name, _| name.include?('.') }

  def find(request)
    super.tap { |facts| Puppet::PapplyInnerFacts.apply(facts.values, GIVEN) }
  end

  if GIVEN.any?
    require 'puppet/indirector/facts/facter'
    Puppet::Node::Facts::Facter.prepend(self)
  end
end
