# What other machines may know of a catalog, in the form that PuppetDB keeps. See node-list/exports/entry.ts.
require 'digest'
require 'json'
require_relative 'secrets'

module Papply
  class Entry
    Unshareable = Class.new(StandardError)
    SORTED = %w[alias audit before check notify require subscribe tag].freeze
    # Past this, JavaScript would round a number.
    LARGEST = 2**53

    # The value with only JSON's types. As in PuppetDB, any other becomes text.
    def self.plain(value)
      case value
      when Hash then value.to_h { |key, item| [plain(key).to_s, plain(item)] }
      when Array then value.map { |item| plain(item) }
      when :undef then nil
      when Integer, true, false, nil then value
      when Float then value.finite? ? value : value.to_s
      when String, Symbol, Puppet::Resource then value.to_s.dup.force_encoding('UTF-8').scrub
      else Puppet::Pops::Serialization::ToStringifiedConverter.convert(value)
      end
    end

    # The JSON of a plain value, if JavaScript could change a number in it.
    def self.exact(value)
      inexact = case value
                when Hash, Array then value.to_a.any? { |part| exact(part) }
                else value.is_a?(Float) || (value.is_a?(Integer) && value.abs >= LARGEST)
                end
      JSON.generate(value) if inexact
    end

    # What no two resources of a type may share.
    def self.names_of(resource)
      key = resource.uniqueness_key if resource.builtin_type? && resource.resource_type.isomorphic?
      plain([resource.title, *resource[:alias], *(key && (key.size == 1 ? key : key.join(' ')))]).map(&:to_s).uniq
    end

    # `kept` names what goes in although it is not exported.
    def initialize(catalog, kept)
      @catalog = catalog
      @kept = kept
      @refused = []
    end

    def to_h(asks)
      all = @catalog.resources.sort_by { |resource| [resource.type, resource.title.to_s.b] }
      classes = all.select { |resource| resource.type == 'Class' }.to_h { |each| [title_of(each), tags_of(each)] }
      resources = all.select { |resource| wanted?(resource) }.filter_map { |resource| describe(resource) }
      content = { classes: classes, resources: resources, asks: asks.sort_by { |ask| JSON.generate(ask) } }
      # With no digest, the next update looks again, and names the refusal again.
      digest = @refused.empty? ? { digest: Digest::SHA256.hexdigest(JSON.generate(content))[0, 32] } : {}
      { **content, **digest, refused: @refused }
    end

    private

    def wanted?(resource)
      resource.exported? || @kept.include?(resource.type) || @kept.include?(resource.ref)
    end

    def title_of(resource)
      Entry.plain(resource.title)
    end

    def tags_of(resource)
      Entry.plain(resource.tags.sort)
    end

    def describe(resource)
      why = objection(resource.title)
      raise Unshareable, "its title #{why}" if why

      parameters = parameters_of(resource)
      names = resource.exported? ? Entry.names_of(resource).drop(1) : []
      exact = parameters.transform_values { |value| Entry.exact(value) }.compact
      {
        type: resource.type, title: title_of(resource), exported: resource.exported? || false, tags: tags_of(resource),
        parameters: parameters, exact: (exact unless exact.empty?), names: (names unless names.empty?)
      }.compact
    rescue Unshareable => e
      @refused << { type: resource.type, title: Secrets.hide(title_of(resource)), why: e.message }
      nil
    end

    def parameters_of(resource)
      namevar = resource.key_attributes.one? ? resource.key_attributes.first : :name
      given = resource.to_hash.reject { |name, value| value.nil? || (name == namevar && value == resource.title) }
      parameters = Entry.plain(given.select { |name, value| shareable?(resource, name, value) })
      other_name = parameters[namevar.to_s] if named_once?(resource)
      # So that a collector can refer to it by that name too.
      parameters['alias'] = Array(parameters['alias']) | [other_name] if other_name
      parameters.slice(*SORTED).each_value { |value| value.sort_by!(&:to_s) if value.is_a?(Array) }
      parameters.sort.to_h
    end

    # Not so for an Exec, whose command another may have too.
    def named_once?(resource)
      resource.builtin_type? && resource.key_attributes.one? && resource.resource_type.isomorphic?
    end

    # An export would be wrong without one of its parameters. Of any other resource, a query just does not get that one.
    def shareable?(resource, name, value)
      why = resource.sensitive_parameters.include?(name) ? 'is Sensitive' : objection(value)
      raise Unshareable, "its #{name} #{why}" if why && resource.exported?

      why.nil?
    end

    def objection(value)
      case value
      when Hash, Array then value.to_a.lazy.filter_map { |part| objection(part) }.first
      when Puppet::Pops::Types::PSensitiveType::Sensitive then 'is Sensitive'
      when Puppet::Pops::Types::PAnyType then nil
      when Puppet::Pops::Types::PuppetObject then 'is a Deferred, or another object'
      else Secrets.in?(value) ? 'holds a secret' : ('is not UTF-8 text' if binary?(value))
      end
    end

    def binary?(value)
      value.is_a?(String) && !value.dup.force_encoding('UTF-8').valid_encoding?
    end
  end
end
