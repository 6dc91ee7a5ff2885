<?xml version="1.0" encoding="UTF-8"?>
<!-- What every crosswalk shares: finding the metadata, bare or in an OAI record,
     and its id. The including stylesheet declares $metadata, which picks its
     elements from $payload, a template for them, and $format, which names them. -->
<xsl:stylesheet version="2.0"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:oai="http://www.openarchives.org/OAI/2.0/"
    xmlns:f="urn:harvest:crosswalks">

  <!-- Every header arrives as a parameter of the same name. -->
  <xsl:param name="rmap.harvest.record.id" as="xs:string?"/>

  <!-- Some dumps leave the OAI elements out of their namespace. -->
  <xsl:variable name="envelope" select="/oai:record | /record"/>
  <xsl:variable name="payload" select="/* | $envelope/*:metadata/*"/>
  <xsl:variable name="record-id" as="xs:string?"
      select="(f:texts($envelope/*:header/*:identifier), $rmap.harvest.record.id[.])[1]"/>

  <xsl:template match="/">
    <xsl:choose>
      <!-- An empty result filters the record, which removes it from the targets. -->
      <xsl:when test="$envelope/*:header/@status = 'deleted'"/>
      <xsl:when test="$metadata">
        <xsl:apply-templates select="$metadata[1]"/>
      </xsl:when>
      <xsl:otherwise>
        <xsl:message terminate="yes" select="concat('expected one ', $format,
            ', bare or in an OAI record element, but found ', name($payload[last()]))"/>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- The values that are not blank, with their white space normalised. -->
  <xsl:function name="f:texts" as="xs:string*">
    <xsl:param name="values" as="item()*"/>
    <xsl:sequence select="(for $value in $values return normalize-space($value))[.]"/>
  </xsl:function>
</xsl:stylesheet>
