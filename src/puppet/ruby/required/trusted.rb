# Fills $trusted['extensions'] as a server did: from this machine's certificate, or from what it would ask a CA for.
module Papply::Trusted
  ARCS = %w[ppRegCertExt ppPrivCertExt ppAuthCertExt].freeze

  class << self
    def extensions
      # hostcert may be the one that papply was given for PuppetDB.
      certificates = [File.join(Puppet[:certdir], "#{Puppet[:certname]}.pem"), Puppet[:hostcert]].uniq
      readers = certificates.map { |file| [file, :in_certificate] } << [Puppet[:csr_attributes], :in_request]
      readers.lazy.map { |file, reader| read(file, reader) }.find(&:any?) || {}
    end

    private

    def read(file, reader)
      return {} unless File.exist?(file)

      name_the_oids
      send(reader, file)
    rescue StandardError => e
      Puppet.warning("$trusted['extensions'] has nothing from #{file}, which cannot be read: #{e.message}")
      {}
    end

    def name_the_oids
      @name_the_oids ||= begin
        Puppet::SSL::Oids.register_puppet_oids
        Puppet::SSL::Oids.load_custom_oid_file(Puppet[:trusted_oid_mapping_file])
        true
      end
    end

    def in_certificate(file)
      certificate = Puppet::SSL::Certificate.from_instance(OpenSSL::X509::Certificate.new(File.binread(file)))
      return {} unless certificate.name == Puppet[:certname]

      certificate.custom_extensions.to_h { |extension| [text(extension['oid']), text(extension['value'])] }
    end

    def in_request(file)
      requests = Puppet::SSL::CertificateRequestAttributes.new(file).tap(&:load).extension_requests
      requests.filter_map do |name, value|
        oid = OpenSSL::ASN1::ObjectId.new(name.to_s)
        [text(oid.sn || oid.oid), text(value)] if ARCS.any? { |arc| Puppet::SSL::Oids.subtree_of?(arc, oid.oid) }
      end.to_h
    end

    # OpenSSL gives bytes, which would equal no non-ASCII string of a manifest's.
    def text(value)
      value.to_s.dup.force_encoding('UTF-8').scrub
    end
  end

  Papply::Patch.required "fill in $trusted['extensions']" do
    require 'puppet/ssl/certificate_request_attributes'
    require 'puppet/ssl/oids'
    calls Puppet::SSL::Oids.singleton_class, register_puppet_oids: 0, load_custom_oid_file: 1, subtree_of?: 2
    calls Puppet::SSL::Certificate.singleton_class, from_instance: 1
    calls Puppet::SSL::Certificate, name: 0, custom_extensions: 0
    calls Puppet::SSL::CertificateRequestAttributes, initialize: 1, load: 0, extension_requests: 0
    calls Puppet::Context::TrustedInformation, initialize: 4, authenticated: 0, certname: 0, external: 0

    override Puppet::Context::TrustedInformation.singleton_class do
      def local(*)
        plain = super
        new(plain.authenticated, plain.certname, Papply::Trusted.extensions, proc { plain.external })
      end
    end
  end
end
