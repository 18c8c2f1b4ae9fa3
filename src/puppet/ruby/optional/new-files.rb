# Logs the content of each file that a plan would create, as Puppet logs the diff of one that exists, and by its rules.
class Papply::NewFiles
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

  def log(resource, status)
    event = status.events.find { |each| each.property == 'ensure' && each.status == 'noop' } if resource.type == :file
    return unless event

    reveal_kinds(resource, event) if resource.parameter(:ensure).sensitive
    return unless %i[file present].include?(resource.should(:ensure)) && may_show?(resource)

    text = body(resource)
    resource.parameter(:ensure).send(resource[:loglevel], "\n--- /dev/null\n+++ #{resource[:path].inspect}\n#{text}") if text
  end

  private

  # Puppet hides these along with a Sensitive content, and then a new file would pass for a changed one.
  def reveal_kinds(file, event)
    event.previous_value = file.stat&.ftype || 'absent'
    event.desired_value = file.should(:ensure).to_s
  end

  def may_show?(file)
    secret = %i[ensure content source].any? { |name| file.parameter(name)&.sensitive }
    Puppet[:show_diff] && file.show_diff? && !Puppet[:diff].to_s.empty? && !secret
  end

  def body(file)
    content = file.parameter(:source) || file.parameter(:content)
    return unless content

    @room ||= BYTES_IN_ALL
    return '(not shown: this plan has too many new files)' if @room <= 0

    start = Start.new(''.b)
    begin
      content.write(start)
    rescue StandardError => e
      return "(cannot be read: #{e.message})" unless start.cut?
    end
    added_lines(start)&.tap { |lines| @room -= lines.bytesize }
  end

  def added_lines(start)
    text = start.text
    return '(binary)' unless text

    text.gsub(/^/, '+') + (start.cut? ? '…' : '') unless text.empty?
  end

  PATCH = Papply::Patch.optional 'show the content of new files' do
    require 'puppet/transaction'

    override Puppet::Transaction::ResourceHarness do
      def evaluate(resource, *)
        super.tap { |status| PATCH.attempt { (@papply_new_files ||= Papply::NewFiles.new).log(resource, status) } }
      end
    end
  end
end
