<?xml version="1.0" encoding="UTF-8"?>
<!-- What the Dublin Core crosswalks share: finding the record and its id. -->
<xsl:stylesheet version="1.0"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:oai="http://www.openarchives.org/OAI/2.0/"
    xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/">

  <!-- Every header arrives as a parameter of the same name. -->
  <xsl:param name="rmap.harvest.record.id"/>

  <!-- Some dumps leave the OAI elements out of their namespace. -->
  <xsl:variable name="record" select="/oai:record | /record"/>
  <xsl:variable name="header" select="$record/oai:header | $record/header"/>
  <xsl:variable name="oai-id" select="normalize-space($header/oai:identifier | $header/identifier)"/>
  <xsl:variable name="dc" select="(/oai_dc:dc | $record/oai:metadata/oai_dc:dc | $record/metadata/oai_dc:dc)[1]"/>

  <!-- The including stylesheet has a template for oai_dc:dc. -->
  <xsl:template match="/">
    <xsl:choose>
      <!-- An empty result filters the record, which removes it from the targets. -->
      <xsl:when test="$header/@status = 'deleted'"/>
      <xsl:when test="$dc">
        <xsl:apply-templates select="$dc"/>
      </xsl:when>
      <xsl:otherwise>
        <xsl:message terminate="yes">
          <xsl:value-of select="concat('expected one oai_dc record, bare or in an OAI record element, but found ', name(*))"/>
        </xsl:message>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>
</xsl:stylesheet>
