<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="2.0">
  <xsl:template match="/" name="t">
    <xsl:param name="all" select="a/b"/>
    <xsl:param name="i" select="1"/>
    <xsl:if test="$all[$i]">
      <xsl:call-template name="t">
        <xsl:with-param name="all" select="$all"/>
        <xsl:with-param name="i" select="$i + 1"/>
      </xsl:call-template>
    </xsl:if>
  </xsl:template>
</xsl:stylesheet>
