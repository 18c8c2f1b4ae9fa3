# Logs the content of each file that a plan would create, as Puppet logs the diff of one that exists, and by its rules.
require 'puppet/transaction'

module Puppet::PapplyNewFiles
  BYTES_EACH = 200_000
  # Less than the extract has room for, so that a new tree of files cannot crowd out the diffs.
  BYTES_IN_ALL = 2_000_000

  # Takes the start of a file, and then stops the reading: a source can be gigabytes, on another server.
  Start = Struct.new(:bytes) do
    def print(chunk)
      bytes << chunk.byteslice(0, BYTES_EACH + 1).b
      raise IOError, 'That is enough' if cut?
    end

    def cut?
      bytes.bytesize > BYTES_EACH
    end

    # Nil for what is not text. A cut can fall inside a character.
    def text
      lengths = cut? ? BYTES_EACH.downto(BYTES_EACH - 3) : [bytes.bytesize]
      starts = lengths.map { |length| bytes.byteslice(0, length).force_encoding('UTF-8') }
      starts.find(&:valid_encoding?) unless bytes.include?("\0")
    end
  end

  def evaluate(resource)
    super.tap do |status|
      event = status.events.find { |each| each.property == 'ensure' && each.status == 'noop' } if resource.type == :file
      next unless event

      papply_tell_kinds(resource, event) if resource.parameter(:ensure).sensitive
      next unless %i[file present].include?(resource.should(:ensure)) && papply_may_show?(resource)

      body = papply_body(resource)
      resource.parameter(:ensure).send(resource[:loglevel], "\n--- /dev/null\n+++ #{resource[:path].inspect}\n#{body}") if body
    end
  end

  private

  # Puppet hides these along with a Sensitive content, and then a new file would pass for a changed one.
  def papply_tell_kinds(file, event)
    event.previous_value = file.stat&.ftype || 'absent'
    event.desired_value = file.should(:ensure).to_s
  end

  def papply_may_show?(file)
    secret = %i[ensure content source].any? { |name| file.parameter(name)&.sensitive }
    Puppet[:show_diff] && file.show_diff? && !Puppet[:diff].to_s.empty? && !secret
  end

  def papply_body(file)
    content = file.parameter(:source) || file.parameter(:content)
    return unless content

    @papply_room ||= BYTES_IN_ALL
    return '(not shown: this plan has too many new files)' if @papply_room <= 0

    start = Start.new(''.b)
    begin
      content.write(start)
    rescue StandardError => e
      return "(cannot be read: #{e.message})" unless start.cut?
    end
    papply_lines(start)&.tap { |lines| @papply_room -= lines.bytesize }
  end

  def papply_lines(start)
    text = start.text
    return '(binary)' unless text

    text.gsub(/^/, '+') + (start.cut? ? '…' : '') unless text.empty?
  end

  Puppet::Transaction::ResourceHarness.prepend(self)
end
